# scripts/build-images.sh fills root/ from Debian's installed package, without its web pages.
# The paths and the user are those of prom/prometheus.
FROM scratch
COPY root /
COPY --chown=65534:65534 data /prometheus
USER 65534:65534
VOLUME /prometheus
EXPOSE 9090
ENTRYPOINT ["/bin/prometheus"]
