# From the root of a checkout: docker build -f docker/Dockerfile -t topple .
FROM debian:12-slim AS build
WORKDIR /source
COPY . .
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates \
  && scripts/setup build \
  && cmake -B build -G Ninja -DTOPPLE_TESTS=OFF \
  && cmake --build build --target toppled topple

FROM debian:12-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends curl haproxy openssl \
    libcjson1 libicu72 libmsgpackc2 libqhull-r8.0 libsqlite3-0 libssl3 libuv1 libwslay1 libxxhash0 libzstd1 zlib1g \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --system --uid 7420 --user-group topple \
  && install -d -o topple -g topple -m 700 /var/lib/topple
COPY --from=build /source/build/bin/toppled /source/build/bin/topple /usr/local/bin/
COPY scripts/cluster /opt/topple/scripts/
COPY docker/haproxy.cfg /opt/topple/docker/
ENV PATH=/opt/topple/scripts:$PATH TOPPLE_DIR=/var/lib/topple
USER topple
VOLUME /var/lib/topple
EXPOSE 7420
HEALTHCHECK --interval=10s --timeout=3s --start-period=60s CMD ["curl", "-fsS", "http://127.0.0.1:7420/healthz"]
CMD ["sh", "-c", "cluster prepare && exec cluster daemon daemon1 --listen 0.0.0.0:7420"]
