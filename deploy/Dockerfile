# From the clone's root: docker build -f deploy/Dockerfile -t pulse .
FROM python:3.11-slim AS build
COPY . /source
WORKDIR /source
RUN python -m venv /opt/pulse \
    && /opt/pulse/bin/pip install --no-cache-dir --constraint constraints.txt ".[mcp,apprise]"

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home pulse && install -d -o pulse -g pulse -m 700 /data
COPY --from=build /opt/pulse /opt/pulse
# Only the command joins PATH, so that a step's `python` and `pip` are not Pulse's own.
RUN ln -s /opt/pulse/bin/pulse /usr/local/bin/pulse
ENV PULSE_HOME=/data PULSE_HOST=0.0.0.0 PULSE_PORT=8720
USER 10001
# Pulse would read a .env here, so it must be a folder that steps cannot write to.
WORKDIR /data
VOLUME /data
EXPOSE 8720
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['PULSE_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["pulse"]
CMD ["serve"]
