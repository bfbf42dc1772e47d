# An image with cusim, g++ and CMake. scripts/docker-steps does the work, so that it can be tested
# with no Docker. See docs/installing.md.
FROM debian:bookworm-slim AS builder
COPY . /src
RUN /src/scripts/docker-steps build /wheel

FROM debian:bookworm-slim
RUN --mount=from=builder,source=/src/scripts,target=/src/scripts \
    --mount=from=builder,source=/wheel,target=/wheel \
    /src/scripts/docker-steps install /wheel
ENV PATH=/opt/cusim/bin:$PATH
WORKDIR /work
CMD ["cusim-run", "--doctor"]
