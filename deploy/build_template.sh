#!/bin/sh
# Build and push the image, then write the Flex Template.
#   IMAGE=REGION-docker.pkg.dev/PROJECT/REPOSITORY/gramtune:1 \
#   TEMPLATE=gs://BUCKET/gramtune.json deploy/build_template.sh
set -eu
: "${IMAGE:?}" "${TEMPLATE:?}"
cd "$(dirname "$0")/.."

docker build --platform linux/amd64 --file deploy/Dockerfile --tag "$IMAGE" .
docker push "$IMAGE"
gcloud dataflow flex-template build "$TEMPLATE" \
  --image "$IMAGE" --sdk-language PYTHON --metadata-file deploy/metadata.json
