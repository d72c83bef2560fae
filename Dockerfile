FROM python:3.12-slim AS build
WORKDIR /src
COPY requirements.txt ./
RUN python -m venv /opt/build && /opt/build/bin/pip install --quiet uv
RUN python -m venv --without-pip /opt/warpwatch \
 && /opt/build/bin/uv pip install --quiet --python /opt/warpwatch -r requirements.txt
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY migrations migrations
COPY templates templates
# The import leaves bytecode, which the service's user could not write.
RUN /opt/build/bin/uv pip install --quiet --python /opt/warpwatch --no-deps . \
 && /opt/warpwatch/bin/python -I -c "import app.cli.serve"

FROM python:3.12-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends git \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home --home-dir /var/lib/warpwatch warpwatch
COPY --from=build /opt/warpwatch /opt/warpwatch
ENV PATH=/opt/warpwatch/bin:$PATH WARPWATCH_DATA_DIR=/var/lib/warpwatch
USER 10001
WORKDIR /var/lib/warpwatch
VOLUME /var/lib/warpwatch
EXPOSE 8000
HEALTHCHECK --interval=15s --start-period=120s \
  CMD ["python", "-c", "import urllib.request as it; it.urlopen('http://127.0.0.1:8000/readyz')"]
CMD ["warpwatch", "serve", "--host", "0.0.0.0", "--port", "8000"]
