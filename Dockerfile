FROM rust:1.95-trixie AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked --package greenproof

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group greenproof \
    && install --directory --owner=greenproof --mode=700 /data
COPY --from=build /source/target/release/greenproof /usr/local/bin/
USER 10001
ENV GREENPROOF_HOME=/data
WORKDIR /data
VOLUME /data
EXPOSE 4747
ENTRYPOINT ["greenproof"]
CMD ["serve", "--listen", "0.0.0.0:4747"]
