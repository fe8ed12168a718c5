<<arch>>:
  runs-on: <<runner>>
  timeout-minutes: 45
  steps:
    <<own_checkout>>
    <<get_program>>
    - uses: <<actions/upload-artifact>>
      <<parts/upload_program.txt>>
