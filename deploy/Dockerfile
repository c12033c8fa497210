# Build the image from the repository's root:
#   docker build -f deploy/Dockerfile -t runlight .                      with the embedded ClickHouse
#   docker build -f deploy/Dockerfile -t runlight:slim --target slim .   without it, for an existing server

# The base image is Debian, because the embedded ClickHouse needs glibc.
FROM node:24-trixie-slim AS build
WORKDIR /opt/runlight
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run build \
  && npm prune --omit=dev --ignore-scripts \
  && mv node_modules/@chdb engine

FROM node:24-trixie-slim AS slim
WORKDIR /opt/runlight
COPY --from=build /opt/runlight/node_modules node_modules
COPY --from=build /opt/runlight/dist dist
COPY package.json LICENSE deploy/healthcheck.mjs ./
RUN ln -s /opt/runlight/dist/runlight.js /usr/local/bin/runlight \
  && install -d -o 1000 -g 1000 /var/lib/runlight
ENV NODE_ENV=production \
  RUNLIGHT_HOST=0.0.0.0 \
  RUNLIGHT_DATA=/var/lib/runlight
# The user is given by number, so that Kubernetes can verify that it is not root.
USER 1000:1000
VOLUME /var/lib/runlight
EXPOSE 4317 4318
HEALTHCHECK --interval=10s --start-period=5m CMD ["node", "healthcheck.mjs"]
ENTRYPOINT ["runlight"]
CMD ["serve"]

FROM slim AS full
COPY --from=build /opt/runlight/engine node_modules/@chdb
