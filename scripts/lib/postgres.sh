# shellcheck shell=bash
# Source this to get a throwaway PostgreSQL server on a free loopback port.
# GREENPROOF_TEST_POSTGRES is the URL of a superuser's database. The server and
# its files go when the script exits: this takes over the EXIT trap.

start_postgres() {
  local password port
  postgres_bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
  postgres_folder=$(mktemp -d -t greenproof-postgres.XXXXXX)
  trap stop_postgres EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM

  # Without a password, any user of this machine could run programs as the server.
  password=$(python3 -c 'import secrets; print(secrets.token_hex(16))')
  echo "$password" >"$postgres_folder/password"
  ((EUID != 0)) || chown -R postgres "$postgres_folder"
  run_postgres initdb --pgdata=data --username=greenproof --pwfile=password --auth=password \
    --encoding=UTF8 --locale=C.UTF-8 --no-sync >/dev/null || return
  cat >>"$postgres_folder/data/postgresql.conf" <<CONF
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 300
fsync = off
CONF

  # Another process can take the port between our look and the server's start.
  for _ in 1 2 3; do
    port=$(python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
    if run_postgres pg_ctl start --pgdata=data --log=log --options="-p $port" --silent; then
      export GREENPROOF_TEST_POSTGRES=postgres://greenproof:$password@127.0.0.1:$port/postgres
      return
    fi
  done
  cat "$postgres_folder/log" >&2
  return 1
}

stop_postgres() {
  if [[ -e $postgres_folder/data/postmaster.pid ]]; then
    run_postgres pg_ctl stop --pgdata=data --mode=immediate --silent || true
  fi
  rm -rf "$postgres_folder"
}

# Runs one of PostgreSQL's programs in the server's folder. They refuse to run as root.
run_postgres() {
  local user=()
  ((EUID != 0)) || user=(setpriv --reuid=postgres --regid=postgres --init-groups)
  (cd "$postgres_folder" && "${user[@]}" "$postgres_bin/$1" "${@:2}")
}

start_postgres
