# scripts/build-images.sh fills root/ from Debian's installed package.
FROM scratch
COPY root /
COPY --chown=postgres:postgres data /data
USER postgres
# Without TZ, initdb spends seconds trying every time zone.
ENV PATH=/opt/postgresql:/bin PGDATA=/data/cluster TZ=UTC
VOLUME /data
EXPOSE 5432
ENTRYPOINT ["/entrypoint.sh"]
CMD ["postgres"]
