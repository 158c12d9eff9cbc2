#!/usr/bin/env bash
# Makes a Debian image with Python, a C++ compiler, curl and nginx, for a machine that can pull no base image. Needs root,
# debootstrap, buildah and micromamba.
set -euo pipefail
image=${1:?usage: make-base-image.sh IMAGE}
root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT

debootstrap --variant=minbase --include=g++,curl,ca-certificates bookworm "$root" >/dev/null
chmod 755 "$root"
rm -f "$root"/var/cache/apt/archives/*.deb
# Debian's Python and nginx are too old.
micromamba create --quiet --yes --prefix "$root/opt/python" --relocate-prefix /opt/python --channel conda-forge \
    "python=$(cat "$(dirname "$0")/../.python-version")"
ln -s /opt/python/bin/python3 "$root/usr/local/bin/"
micromamba create --quiet --yes --prefix "$root/opt/nginx" --relocate-prefix /opt/nginx --channel conda-forge "nginx>=1.27.3"
ln -s /opt/nginx/sbin/nginx "$root/usr/local/sbin/"
# Trust what this machine trusts, in case packages come through a company's mirror.
cp /etc/ssl/certs/ca-certificates.crt "$root/etc/ssl/certs/"
printf '[global]\ncert = /etc/ssl/certs/ca-certificates.crt\n' >"$root/etc/pip.conf"

container=$(buildah from scratch)
buildah add --quiet "$container" "$root" /
buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
buildah commit --quiet --rm "$container" "$image"
