# The gateway and the operator, with their C library and CA certificates and nothing else.
#
# From source:
#   docker build -t lapgate .
# Offline, from finished binaries, in place of the first two stages:
#   image/assemble-rootfs dist/rootfs target/release/lapgate target/release/lapgate-operator
#   docker build -t lapgate --build-context rootfs=dist/rootfs .

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target,sharing=locked \
    cargo build --profile dist --locked -p lapgate -p lapgate-operator \
    && image/assemble-rootfs /rootfs target/dist/lapgate target/dist/lapgate-operator \
    && packaging/notices "$(rustc --print host-tuple)" lapgate lapgate-operator >/rootfs/usr/share/doc/lapgate/THIRD-PARTY-NOTICES

FROM scratch AS rootfs
COPY --from=build /rootfs /

FROM scratch
LABEL org.opencontainers.image.title=lapgate org.opencontainers.image.licenses=Apache-2.0
COPY --from=rootfs / /
ENV PATH=/usr/local/bin LAPGATE_LISTEN=0.0.0.0:8787
USER 65532:65532
EXPOSE 8787
ENTRYPOINT ["lapgate"]
CMD ["serve"]
