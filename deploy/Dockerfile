# One image for Redis, every service and the command line.
ARG BASE=debian:bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY scripts scripts
RUN scripts/install-packages scripts/packages.txt
COPY . .
RUN cmake -S . -B build -G Ninja && cmake --build build -- --quiet \
    && DESTDIR=/staged cmake --install build

FROM ${BASE}
COPY scripts/install-packages deploy/packages.txt /tmp/
# What your project's tests and your agents need: Debian packages, and npm packages.
ARG PACKAGES=""
ARG NPM_PACKAGES=""
RUN echo "$PACKAGES ${NPM_PACKAGES:+npm}" | tr -s ' ' '\n' >>/tmp/packages.txt \
    && /tmp/install-packages /tmp/packages.txt \
    && { [ -z "$NPM_PACKAGES" ] || npm install --global $NPM_PACKAGES; } \
    && rm -rf /tmp/* /var/lib/apt/lists/* /root/.npm \
    && install -d -m 1777 /var/lib/nightshift
COPY --from=build /staged/usr/local /usr/local

# The volume is open to whichever user Compose names; the state in it is that user's alone.
ENV NIGHTSHIFT_STATE=/var/lib/nightshift/state HOME=/tmp LANG=C.UTF-8
USER 1000:1000
WORKDIR /repo
ENTRYPOINT ["tini", "--", "nightshift"]
