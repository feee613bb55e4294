#!/bin/sh
# Have Cloud Scheduler call `gramtune retune` every ten minutes, as a Cloud Run job.
# The job starts Dataflow only if an input has changed. Dataflow allows one running job of a
# name, so a call that comes during a run starts no second one.
set -eu
: "${PROJECT:?}" "${REGION:?}" "${IMAGE:?}" "${SERVICE_ACCOUNT:?}" "${TASK:?}" "${OUT:?}" "${TEMP:?}"

arguments="retune,$TASK,--out=$OUT,--runner=DataflowRunner,--job_name=gramtune-retune"
arguments="$arguments,--project=$PROJECT,--region=$REGION,--temp_location=$TEMP"
arguments="$arguments,--sdk_container_image=$IMAGE,--service_account_email=$SERVICE_ACCOUNT"

gcloud run jobs deploy gramtune-retune --project "$PROJECT" --region "$REGION" \
  --image "$IMAGE" --service-account "$SERVICE_ACCOUNT" \
  --memory 4Gi --task-timeout 12h --max-retries 0 --command gramtune --args "$arguments"

gcloud scheduler jobs create http gramtune-retune --project "$PROJECT" --location "$REGION" \
  --schedule "*/10 * * * *" --http-method POST --oauth-service-account-email "$SERVICE_ACCOUNT" \
  --uri "https://run.googleapis.com/v2/projects/$PROJECT/locations/$REGION/jobs/gramtune-retune:run"
