name: Publish the index
on: workflow_dispatch
<<parts/call.yml>>
    with: {task: index}
