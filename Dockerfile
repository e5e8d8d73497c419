FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH make build VERSION=$VERSION

FROM scratch
COPY --from=build /src/bin/headroom /headroom
COPY LICENSE /LICENSE
USER 65532:65532
ENTRYPOINT ["/headroom"]
