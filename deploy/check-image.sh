#!/usr/bin/env bash
# Builds both images with buildah and tries them as their own user, on loopback. Needs root, curl and openssl, and
# no Docker engine. The base image is made once and kept; set BASE_IMAGE to use another, or SKIP_BUILD=1 to try the
# images that were built last.
set -euo pipefail
cd "$(dirname "$0")/.."
command -v buildah >/dev/null || { echo "buildah is not installed." >&2; exit 1; }
export BUILDAH_ISOLATION=chroot STORAGE_DRIVER=vfs
base=${BASE_IMAGE:-localhost/lesionseg-base}
work=$(mktemp -d)
containers=()

finish() {
    for file in "$work"/*.pid; do [ -s "$file" ] && kill "$(cat "$file")" 2>/dev/null || true; done
    wait
    [ ${#containers[@]} = 0 ] || buildah rm "${containers[@]}" >/dev/null
    rm -rf "$work"
}
trap finish EXIT
fail() { echo "FAILED: $*" >&2; cat "$work"/*.log >&2; exit 1; }
free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }
setting() { buildah inspect --type image "$1" | python3 -c "import json, sys; print(*json.load(sys.stdin)['Docker']['config']$2, sep='\n')"; }

buildah inspect --type image "$base" >/dev/null 2>&1 || deploy/make-base-image.sh "$base"
for image in lesionseg:. lesionseg-proxy:deploy/nginx; do
    [ -n "${SKIP_BUILD:-}" ] ||
        buildah build --quiet --format docker --build-arg BASE_IMAGE="$base" --tag "${image%:*}" "${image#*:}" >/dev/null
    containers+=("$(buildah from "localhost/${image%:*}")")
done
service=${containers[0]} proxy=${containers[1]} port=$(free_port) tls_port=$(free_port)
chown 10001 "$work"
touch "$work/service.log"
inside() { buildah run --volume "$work:/scratch" --env LESIONSEG_PORT="$port" "$service" -- "$@"; }

[ "$(inside id -u)" = 10001 ] || fail "the image does not run as its own user"
unwanted=$(inside find /opt/lesionseg -path '*/site-packages/tensorflow*' -o -name weights.npz)
[ -z "$unwanted" ] || fail "the image holds $unwanted"
[ -z "$(inside find /opt/lesionseg ! -type l -writable)" ] || fail "the service can change its own files"
refusal=$(inside timeout 60 lesionseg serve 2>&1) && fail "it started without keys"
[[ $refusal = *"lesionseg key"* ]] || fail "without keys it said: $refusal"

inside lesionseg key check >"$work/api_keys" 2>/dev/null
inside lesionseg sample /scratch/photo.jpg >/dev/null
inside sh -c 'echo $$ >/scratch/service.pid; LESIONSEG_API_KEYS_FILE=/scratch/api_keys exec lesionseg serve --host 127.0.0.1' \
    >"$work/service.log" 2>&1 </dev/null &
curl -sf --retry 90 --retry-delay 1 --retry-connrefused -o /dev/null "http://127.0.0.1:$port/health" || fail "no answer"
mapfile -t health < <(setting localhost/lesionseg "['Healthcheck']['Test'][1:]")
inside "${health[@]}" || fail "the health check"

mkdir "$work/run" && chown 10001 "$work/run"
openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1 \
    -keyout "$work/tls_key" -out "$work/tls_certificate" 2>/dev/null
chown 10001 "$work/tls_key"
sed "s/8443/127.0.0.1:$tls_port/" deploy/nginx/listen.conf >"$work/listen.conf"
sed -n "s/replica:8000 resolve/127.0.0.1:$port/p" deploy/nginx/replicas.conf >"$work/replicas.conf"
ln -s run/nginx.pid "$work/proxy.pid"
mapfile -t command < <(setting localhost/lesionseg-proxy "['Cmd']")
buildah run --volume "$work:/run/secrets:ro" --volume "$work/run:/etc/lesionseg/run" \
    --volume "$work/listen.conf:/etc/lesionseg/listen.conf:ro" \
    --volume "$work/replicas.conf:/etc/lesionseg/replicas.conf:ro" \
    "$proxy" -- sh -c '"$@" 2>&1 | cat' - "${command[@]}" >"$work/proxy.log" 2>&1 </dev/null &

for method in unet clustering; do
    curl -sf --retry 20 --retry-delay 1 --retry-connrefused --cacert "$work/tls_certificate" -o "$work/result.json" \
        -H "Authorization: Bearer $(cut -d: -f2 "$work/api_keys")" -F "file=@$work/photo.jpg" \
        "https://127.0.0.1:$tls_port/segment?method=$method" || fail "$method through the proxy"
    python3 -c '
import json, sys
result = json.load(sys.stdin)
assert result["measurements"]["area_px"] > 0
print(result["method"], result["model"]["sha256"][:12], "outlined", result["measurements"]["area_px"], "pixels")
' <"$work/result.json"
done
mapfile -t health < <(setting localhost/lesionseg-proxy "['Healthcheck']['Test'][1:]")
buildah run "$proxy" -- "${health[@]/8443/$tls_port}" >/dev/null || fail "the proxy's health check"
echo "Both images work as user 10001. /opt/lesionseg is $(inside du -sm /opt/lesionseg | cut -f1) MiB."
