# From the repository's root: docker build -f deploy/Dockerfile --target server .   (or --target host)
FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY . .
ARG TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /out/ ./cmd/...

FROM debian:bookworm-slim AS base
# The id is that of phonefleet-host on the machine, to which the udev rule gives the phones.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates tzdata && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 7470 phonefleet && useradd --uid 7470 --gid 7470 --home-dir /var/lib/phonefleet phonefleet \
    && install -d -o phonefleet -g phonefleet -m 0700 /var/lib/phonefleet
COPY --from=build /out/fleetctl /usr/local/bin/
ENV HOME=/var/lib/phonefleet FLEET_DATA_DIR=/var/lib/phonefleet/data FLEET_LOG_FORMAT=json
VOLUME /var/lib/phonefleet

# hdc is not in Debian. For HarmonyOS, mount it and its libraries, and set FLEET_HDC_PATH.
FROM base AS host
RUN apt-get update && apt-get install -y --no-install-recommends adb espeak-ng tesseract-ocr && rm -rf /var/lib/apt/lists/*
COPY --from=build /out/fleethost /usr/local/bin/
USER 7470:7470
HEALTHCHECK --interval=10s --start-period=60s CMD ["fleetctl", "health", "--host"]
ENTRYPOINT ["fleethost"]

FROM base AS server
COPY --from=build /out/fleetd /usr/local/bin/
USER 7470:7470
ENV FLEET_LISTEN=0.0.0.0:7470
EXPOSE 7470 7471 7473
HEALTHCHECK --interval=10s --start-period=60s CMD ["fleetctl", "health"]
ENTRYPOINT ["fleetd"]
CMD ["serve"]
