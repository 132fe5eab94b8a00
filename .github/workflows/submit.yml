name: Submit to TIRA
on: workflow_dispatch
permissions:
  contents: read
jobs:
  submit:
    # The client needs a checked-out branch, which a tag is not.
    if: github.ref_type == 'branch'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Make room for the CUDA image
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - run: pip install tira
      - name: Submit
        env:
          TIRA_CLIENT_TOKEN: ${{ secrets.TIRA_CLIENT_TOKEN }}
        run: |
          tira-cli login --token "$TIRA_CLIENT_TOKEN"
          tira-cli code-submission --path . \
            --task "$(yq .task tira.yml)" \
            --dataset "$(yq .dataset tira.yml)" \
            --command "$(yq .command tira.yml)"
