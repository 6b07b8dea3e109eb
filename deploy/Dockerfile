# From the repository's root:
#   docker build -f deploy/Dockerfile -t slopewatch .
#   docker build -f deploy/Dockerfile -t slopewatch:gpu --build-arg EXTRAS='[gpu]' .
# The GPU image gets CUDA from wheels, so the host needs only the driver and `--gpus all`.

FROM python:3.11-slim-bookworm AS build
ARG EXTRAS=""
COPY . /source
RUN python -m venv /opt/slopewatch \
    && /opt/slopewatch/bin/pip install --no-cache-dir "/source${EXTRAS}"

FROM python:3.11-slim-bookworm
# dtaidistance's wheel uses OpenMP.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/slopewatch slopewatch \
    && install -d -o slopewatch /srv/slopewatch/models
COPY --from=build /opt/slopewatch /opt/slopewatch
ENV PATH=/opt/slopewatch/bin:$PATH PYTHONUNBUFFERED=1
USER 10001
WORKDIR /var/lib/slopewatch
EXPOSE 8750
# The first start compiles the engine.
HEALTHCHECK --start-period=120s --interval=15s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8750/healthz', timeout=5)"]
ENTRYPOINT ["slopewatch"]
CMD ["run", "--listen", "0.0.0.0:8750"]
