# tools/copy_libraries.sh puts the libraries there, as `pip install --target` would drop them from lib/. The older
# tag holds for their own needs too.
target_link_options(wheelhouse PRIVATE "LINKER:--disable-new-dtags")
set_target_properties(wheelhouse PROPERTIES INSTALL_RPATH "$ORIGIN/../libexec/wheelhouse"
  INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)

if(SKBUILD)
  install(TARGETS wheelhouse DESTINATION "${SKBUILD_SCRIPTS_DIR}")
  # A wheel outlives the machine that built it, if only in pip's cache.
  install(CODE "execute_process(COMMAND [[${PROJECT_SOURCE_DIR}/tools/copy_libraries.sh]]
    [[$<TARGET_FILE:wheelhouse>]] [[${SKBUILD_DATA_DIR}]] COMMAND_ERROR_IS_FATAL ANY)")
else()
  install(TARGETS wheelhouse DESTINATION bin)
endif()
# Messages name pages of the manual.
install(DIRECTORY docs DESTINATION share/doc/wheelhouse)
install(FILES README.md LICENSE DESTINATION share/doc/wheelhouse)
install(FILES completions/wheelhouse.bash RENAME wheelhouse DESTINATION share/bash-completion/completions)
install(FILES completions/wheelhouse.zsh RENAME _wheelhouse DESTINATION share/zsh/site-functions)
