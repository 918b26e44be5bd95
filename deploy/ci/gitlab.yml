# Add to .gitlab-ci.yml. Set the variables GREENPROOF_URL, GREENPROOF_TOKEN (masked; a token with the
# role `ci`) and COMMENT_TOKEN (masked; a project access token with the scope `api`).
# Limit COMMENT_TOKEN to the environment `greenproof-comment`, so that no job with tests gets it.
# The image needs `greenproof`, git, curl and your project's tools.
.greenproof:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  before_script:
    # The first is set in a pipeline of merged results, whose HEAD has the target's newer commits.
    - RANGE="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}..HEAD"
    # In case it is not limited. `after_script` has a shell of its own, and still gets it.
    - unset COMMENT_TOKEN

greenproof-tests:
  extends: .greenproof
  parallel: 2
  script:
    # A part alone gives no pass, so exit code 1 is expected.
    - greenproof verify --range "$RANGE" --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" || test $? = 1

greenproof-verdict:
  extends: .greenproof
  needs: [greenproof-tests]
  environment:
    name: greenproof-comment
    action: prepare
  script:
    - echo "Greenproof gave no verdict. See the job's log." > summary.md
    - greenproof spec check-range "$RANGE" || status=$?
    - greenproof verify --range "$RANGE" --no-run --summary summary.md
    - exit "${status:-0}"
  after_script:
    - >-
      curl --fail --header "PRIVATE-TOKEN: $COMMENT_TOKEN" --data-urlencode body@summary.md
      "$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes"
