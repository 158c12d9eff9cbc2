#!/usr/bin/env bash
# Makes a Debian image with Python, for a machine that can pull no base image. Needs root, debootstrap and buildah.
set -euo pipefail
image=${1:?usage: make-base-image.sh IMAGE}
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT

debootstrap --variant=minbase --include=python3,python3-venv,ca-certificates bookworm "$root" >/dev/null
chmod 755 "$root"
rm -f "$root"/var/cache/apt/archives/*.deb
# Trust what this machine trusts, in case packages come through a company's mirror.
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/"
printf '[global]\ncert = /etc/ssl/certs/ca-certificates.crt\n' >"$root/etc/pip.conf"

container=$(buildah from scratch)
buildah add --quiet "$container" "$root" /
buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
buildah commit --quiet --rm "$container" "$image"
