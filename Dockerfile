FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package greenproof

# A release replaces this stage by its own binaries, with `--build-context binaries=FOLDER`.
FROM scratch AS binaries
ARG TARGETARCH
COPY --from=build /source/target/release/greenproof /source/LICENSE /$TARGETARCH/

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group greenproof \
    && install --directory --owner=greenproof --mode=700 /data
ARG TARGETARCH
COPY --from=binaries /$TARGETARCH/greenproof /usr/local/bin/
COPY --from=binaries /$TARGETARCH/*LICENSE* /usr/share/doc/greenproof/
USER 10001
ENV GREENPROOF_HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 4747
ENTRYPOINT ["greenproof"]
CMD ["serve", "--listen", "0.0.0.0:4747"]
