set(decks ${PROJECT_SOURCE_DIR}/example/pic/decks)
strata_test_bundle(physics_tests physics_tests pic/plasma_test.cpp pic/orbit_test.cpp)
set(fast_backends ${strata_application_backends})
list(REMOVE_ITEM fast_backends checked)
foreach(backend IN LISTS fast_backends)
    strata_test_program(physics-${backend} ${backend} ${physics_tests})
    target_link_libraries(physics-${backend} PRIVATE pic-engine-${backend} pic-deck)
    target_compile_definitions(physics-${backend} PRIVATE PIC_DECKS="${decks}")
    foreach(group gyration oscillation conservation tiles two_stream landau kelvin_helmholtz mushroom synchrotron thomson)
        strata_add_tagged_test(${backend}.pic_${group} ${backend} $<TARGET_FILE:physics-${backend}> [${group}])
        set_property(TEST ${backend}.pic_${group} APPEND PROPERTY LABELS pic)
    endforeach()
endforeach()

foreach(part decks checkpoints backends openpmd)
    strata_add_test(pic.${part} ${strata_main_backend} ${CMAKE_CURRENT_SOURCE_DIR}/program ${part} $<TARGET_FILE:strata-pic>
                    ${decks} ${strata_main_backend} ${strata_application_backends})
    set_property(TEST pic.${part} APPEND PROPERTY LABELS pic)
endforeach()

foreach(backend IN LISTS fast_backends)
    strata_add_mpi_test(${backend}.pic_ranks ${backend} ${CMAKE_CURRENT_SOURCE_DIR}/program ranks $<TARGET_FILE:strata-pic> ${decks}
                        ${backend} 1 2 3 4 8)
endforeach()
