# Debian's glibc, since Temporal's worker does not load on Alpine.
FROM node:26-slim AS build
WORKDIR /app
COPY . .
RUN node scripts/prepare.mjs && npm prune --omit=dev --ignore-scripts

FROM node:26-slim
# Temporal's client reads the system's certificates for TLS.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=build /app/package.json /app/
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
RUN ln -s /app/dist/workers/conductor.js /usr/local/bin/conductor && install -d -m 700 -o node -g node /data

USER node
ENV CONDUCTOR_HOME=/data CONDUCTOR_METRICS_PORT=9464
VOLUME /data
HEALTHCHECK --interval=15s --start-period=60s \
  CMD ["node", "-e", "fetch('http://127.0.0.1:9464/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["conductor"]
CMD ["start"]
