# Any Debian-like image with curl, and nginx 1.27.3 or later.
ARG BASE_IMAGE=nginx:1.30

FROM ${BASE_IMAGE}
# `no-spool` is where nginx would put temporary files. Its user cannot write there.
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin proxy-user \
    && mkdir -p /etc/lesionseg/no-spool /etc/lesionseg/run
COPY *.conf /etc/lesionseg/
USER 10001
EXPOSE 8443
# Healthy while a replica answers through it. The certificate names the clinic's host, not this address.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["curl", "--fail", "--silent", "--insecure", "--noproxy", "*", "https://127.0.0.1:8443/health"]
# QUIT finishes the requests in flight.
STOPSIGNAL SIGQUIT
ENTRYPOINT []
CMD ["nginx", "-p", "/etc/lesionseg/", "-c", "nginx.conf", "-e", "stderr"]
