# From the repository's root: docker build -f deploy/Dockerfile -t belay .
FROM rust:1.95-bookworm AS build
ARG FEATURES=""
WORKDIR /src
COPY . .
RUN cargo install --locked --path cli --profile dist --features "$FEATURES" --root /out

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install --yes --no-install-recommends ca-certificates \
 && rm -rf /var/lib/apt/lists/* \
 && install -d -o 65532 /data
COPY --from=build /out/bin/belay /usr/local/bin/belay
USER 65532
ENV BELAY_STORE=/data/runs.db
VOLUME /data
EXPOSE 8700
ENTRYPOINT ["belay"]
# Mount the agents, with a belay.toml that has [auth], at /agents.
CMD ["serve", "/agents", "--listen", "0.0.0.0:8700"]
