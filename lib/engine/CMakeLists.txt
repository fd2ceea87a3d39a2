# A folder uses only those before it.
add_subdirectory(graph)
add_subdirectory(references)
add_subdirectory(ops)
add_subdirectory(language)
add_subdirectory(stream)
add_subdirectory(ranks)
add_subdirectory(job)
add_subdirectory(session)
