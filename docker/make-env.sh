#!/bin/sh
# Writes random secrets for compose.yaml to a file that only you can read. Usage: EMAIL [FILE]
set -eu -o noclobber
email=${1:?Give the email address of the first Label Studio user}
umask 077
{
  echo "LABEL_STUDIO_USERNAME=$email"
  for name in LABEL_STUDIO_PASSWORD LABEL_STUDIO_API_KEY EVENTSCOUT_WORKBENCH_PASSWORD \
    POSTGRES_PASSWORD EVENTSCOUT_DATABASE_PASSWORD REDIS_PASSWORD; do
    echo "$name=$(od -An -N20 -tx1 /dev/urandom | tr -d ' \n')"
  done
} > "${2:-$(dirname "$0")/.env}"
