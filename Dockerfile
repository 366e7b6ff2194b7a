# The server as one static binary in an otherwise empty image. docs/deploying.md has its use.
ARG BUILD_IMAGE=docker.io/library/rust:1-bookworm

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
# With a target named, the flag spares the build scripts and macros, which cannot be static.
RUN target=$(rustc --print host-tuple) \
    && RUSTFLAGS="-C target-feature=+crt-static" CARGO_PROFILE_RELEASE_STRIP=symbols \
        cargo build --release --locked --bin phalanx --target "$target" \
    && install -D "target/$target/release/phalanx" /image/phalanx \
    && install -D -m 644 -t /image/licenses LICENSE-APACHE LICENSE-MIT \
    && install -d -o 65532 -g 65532 -m 700 /image/data \
    && install -d -m 1777 /image/tmp

FROM scratch
COPY --from=build /image /
USER 65532:65532
WORKDIR /data
VOLUME /data
# Add PHALANX_PUBLIC_ADDRESS, the name by which players reach the machine. For links to a public
# name, add PHALANX_ACME=true too, and publish port 7422 as 443.
ENV PATH=/ \
    PHALANX_DATA=/data \
    PHALANX_LISTEN=0.0.0.0:7420 \
    PHALANX_API=0.0.0.0:7421 \
    PHALANX_HTTP=0.0.0.0:7422
EXPOSE 7420/udp 7421/tcp 7422/tcp
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s CMD ["phalanx", "health"]
STOPSIGNAL SIGTERM
ENTRYPOINT ["phalanx"]
CMD ["serve"]
