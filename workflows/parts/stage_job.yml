<<stage>>:
  name: ${{ matrix.component }}
  <<parts/component_call.yml>>
  strategy:
    fail-fast: false
    matrix:
      component: <<components>>
  # The group of the component's own workflow, so that the two never build the same rows at once.
  concurrency:
    group: ${{ matrix.component }} all all all all publish
    cancel-in-progress: false
  with:
    program: ${{ needs.program.outputs.artifact }}
    component: ${{ matrix.component }}
