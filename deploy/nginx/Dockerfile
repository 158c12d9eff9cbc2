ARG BASE_IMAGE=debian:bookworm-slim

FROM ${BASE_IMAGE}
# `no-spool` is where nginx would put temporary files. Its user cannot write there.
RUN apt-get update -qq \
    && apt-get install -qq --no-install-recommends nginx >/dev/null \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin proxy-user \
    && mkdir -p /etc/lesionseg/no-spool /etc/lesionseg/run
COPY *.conf /etc/lesionseg/
USER 10001
EXPOSE 8443
# QUIT finishes the requests in flight.
STOPSIGNAL SIGQUIT
CMD ["nginx", "-p", "/etc/lesionseg/", "-c", "nginx.conf", "-e", "stderr"]
