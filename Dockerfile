# Any Debian-like image with Python 3.14 and its venv module.
ARG BASE_IMAGE=python:3.14-slim-trixie

FROM ${BASE_IMAGE} AS build
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /source
# pyjpegls has no wheels for this Python.
RUN command -v c++ || { apt-get update -qq && apt-get install -y -qq --no-install-recommends g++; }
COPY requirements/serve.txt requirements/
RUN python3 -m venv /opt/lesionseg \
    && /opt/lesionseg/bin/pip install --quiet --no-deps --require-hashes --only-binary :all: --no-binary pyjpegls \
        -r requirements/serve.txt
COPY . .
RUN /opt/lesionseg/bin/pip wheel --quiet --no-deps --wheel-dir /wheel . \
    && /opt/lesionseg/bin/pip install --quiet --no-deps --no-index /wheel/*.whl \
    && /opt/lesionseg/bin/pip uninstall --quiet --yes pip

FROM ${BASE_IMAGE}
LABEL org.opencontainers.image.title="lesionseg" \
      org.opencontainers.image.description="Outlines and measures skin lesions in dermoscopic photos"
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin lesionseg
COPY --from=build /opt/lesionseg /opt/lesionseg
# On this address the service starts only with API keys, and the listener only with a list of callers.
ENV PATH=/opt/lesionseg/bin:$PATH LESIONSEG_HOST=0.0.0.0 PYTHONDONTWRITEBYTECODE=1
USER 10001
EXPOSE 8000 11112
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s CMD ["python3", "-I", "-S", "-c", \
    "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.getenv('LESIONSEG_METRICS_PORT') or os.getenv('LESIONSEG_PORT') or 8000)); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["lesionseg"]
CMD ["serve"]
