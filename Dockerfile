FROM python:3.11-slim AS build
# The tree is read-only when it runs, so Python cannot compile it then.
ENV UV_COMPILE_BYTECODE=1
WORKDIR /src
RUN python -m pip install --quiet uv && python -m venv --without-pip /opt/macau/venv
COPY requirements.txt ./
RUN uv pip install --python /opt/macau/venv --requirement requirements.txt
COPY . ./
RUN uv pip install --python /opt/macau/venv --constraint requirements.txt ".[dask]"
# Where the public files come from, if not from their authors' repositories.
ARG MACAU_MIRROR=
RUN MACAU_HOME=/src/home /opt/macau/venv/bin/macau-explorer mirror /opt/macau/mirror

FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home macau && install -d -o macau -g macau -m 700 /data
COPY --from=build /opt/macau /opt/macau
ENV PATH=/opt/macau/venv/bin:$PATH MACAU_HOME=/data MACAU_MIRROR=/opt/macau/mirror
USER 10001:10001
VOLUME /data
EXPOSE 8050
HEALTHCHECK --start-period=60s --timeout=20s CMD ["python", "-c", "import http.client, sys; from macau_explorer.engine import settings; server = http.client.HTTPConnection('127.0.0.1', 8050); server.request('GET', settings.url_prefix() + 'health'); sys.exit(server.getresponse().status != 200)"]
CMD ["macau-explorer", "serve", "--host", "0.0.0.0", "--port", "8050"]
