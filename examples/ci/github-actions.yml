# Copy to .github/workflows/phones.yml. The runner is on fleetd's machine, with fleetctl on its PATH.
# It runs whatever a pull request holds, so use it only in a repository whose contributors you trust.
name: phones
on:
  pull_request:
permissions:
  contents: read
concurrency:
  group: phones-${{ github.ref }}
  cancel-in-progress: true
jobs:
  smoke:
    runs-on: [self-hosted, linux]
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: ./gradlew assembleDebug
      - name: Run the smoke tests
        env:
          FLEET_SERVER: http://127.0.0.1:7470
          FLEET_TOKEN: ${{ secrets.FLEET_TOKEN }}
        # exec lets a cancelled job's signal reach fleetctl, which frees the phones.
        run: >-
          exec fleetctl submit qa/suite.yaml --tag smoke
          --install app/build/outputs/apk/debug/app-debug.apk --platform android
          --group "$GITHUB_REPOSITORY/$GITHUB_REF" --priority 10 --no-handoff --run-timeout 45m
          --junit report/junit.xml --report report
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: phone-report
          path: report
