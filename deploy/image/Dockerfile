# `make image` builds this. root.tar comes from main.go, beside this file.
FROM scratch
# ADD keeps the binary's file capability, which COPY would drop.
ADD root.tar /
ARG VERSION=dev
LABEL org.opencontainers.image.title="Muster" \
      org.opencontainers.image.description="Brings a bare-metal site into inventory" \
      org.opencontainers.image.licenses="Apache-2.0" \
      org.opencontainers.image.version="$VERSION"
ENV PATH=/bin
USER 65532:65532
EXPOSE 67/udp 8080
ENTRYPOINT ["muster"]
CMD ["serve", "--config", "/etc/muster/muster.toml"]
