#!/usr/bin/env bash
# Makes the passwords and certificates of the Compose stack, once.
# Usage: ./setup.sh [NAME]   With NAME, the DNS name of this machine, hosts on other machines can join.
set -euo pipefail
cd "$(dirname "$0")"

name=${1:-}
if [[ -n $name && ! $name =~ ^[A-Za-z][A-Za-z0-9.-]*$ ]]; then
  echo "$name is not a DNS name; give one such as fleet.example.com" >&2
  exit 2
fi
if [[ -e secrets ]]; then
  echo "secrets/ exists, and the database knows its password; nothing was changed" >&2
  exit 2
fi

# The containers run as several users, so the files are readable and their directory is not.
staging=$(mktemp -d secrets.XXXXXX)
trap 'rm -rf "$staging"' EXIT
(
  cd "$staging"
  certificate() { openssl req -batch -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 3650 -subj "/CN=phonefleet $1" -keyout "$1.key" -out "$1.pem" "${@:2}"; }
  signed=(-CA ca.pem -CAkey ca.key -addext "basicConstraints=critical,CA:false")
  certificate ca
  # Temporal's services show the server's certificate to each other, so it is a client's too.
  certificate server "${signed[@]}" -addext extendedKeyUsage=serverAuth,clientAuth -addext "subjectAltName=DNS:temporal,DNS:nats,DNS:localhost${name:+,DNS:$name}"
  certificate client "${signed[@]}" -addext extendedKeyUsage=clientAuth

  openssl rand -hex 24 >postgres
  fleetd=$(openssl rand -hex 24) hosts=$(openssl rand -hex 24)
  echo "fleetd:$fleetd" >nats-fleetd
  echo "hosts:$hosts" >nats-hosts
  cat >nats-users.conf <<USERS
users: [
  {user: fleetd, password: "$fleetd"}
  {user: hosts, password: "$hosts", permissions: {publish: "fleet.>", subscribe: "fleet.>"}}
]
USERS
  touch typesafe-key llm-key join
  chmod 644 ./*
  chmod 600 ca.key
)
mv "$staging" secrets
[[ -z $name ]] || printf 'PHONEFLEET_NAME=%s\nPHONEFLEET_BIND=0.0.0.0\n' "$name" >>.env
echo "Wrote secrets/. Next: docker compose up -d --build"
