add_executable(adverb-info info.c info_choice.c info_host.c)
target_link_libraries(adverb-info PRIVATE adverb_internal)
install(TARGETS adverb-info)

add_subdirectory(wrappers)
