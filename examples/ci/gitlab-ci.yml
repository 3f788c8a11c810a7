# Add to .gitlab-ci.yml. The runner is a shell runner on fleetd's machine, with fleetctl on its PATH.
# Set FLEET_TOKEN as a masked variable.
phones:
  tags: [phones]
  interruptible: true
  timeout: 1h
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    FLEET_SERVER: http://127.0.0.1:7470
  script:
    - ./gradlew assembleDebug
    - >-
      fleetctl submit qa/suite.yaml --tag smoke
      --install app/build/outputs/apk/debug/app-debug.apk --platform android
      --group "$CI_PROJECT_PATH/$CI_MERGE_REQUEST_IID" --priority 10 --no-handoff --run-timeout 45m
      --junit report/junit.xml --report report
  artifacts:
    when: always
    paths: [report]
    reports:
      junit: report/junit.xml
