# scripts/build-images.sh compiles nats-server from its Go module.
FROM scratch
COPY nats-server /nats-server
COPY --chown=65534:65534 data /data
USER 65534:65534
VOLUME /data
EXPOSE 4222
ENTRYPOINT ["/nats-server"]
