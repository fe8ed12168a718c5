name: Release
on: {push: {tags: <<tag_patterns>>}}
<<parts/call.yml>>
    with: {task: update}
