set(STRATA_FLOATING_POINT_TRAPS ON)
strata_test_program(floating-point-traps ${strata_cpu_backend} traps_test.cpp)
strata_add_tagged_test(vectorization.traps ${strata_cpu_backend} $<TARGET_FILE:floating-point-traps> [traps])
