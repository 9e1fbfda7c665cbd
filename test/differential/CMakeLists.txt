# Random legal kernels against a serial loop. A failing seed's source is in the batch's generated_kernels.hpp.
set(STRATA_DIFFERENTIAL_BATCHES 1 CACHE STRING "How many batches of 34 kernels the differential test generates")
set(STRATA_DIFFERENTIAL_SEED 0 CACHE STRING "The seed of the differential test's first kernel")
set(batch_size 34)

add_executable(kernel-generator generator.cpp)
target_compile_features(kernel-generator PRIVATE cxx_std_23)
target_compile_options(kernel-generator PRIVATE -O0)
add_custom_target(differential)

foreach(batch RANGE 1 ${STRATA_DIFFERENTIAL_BATCHES})
    math(EXPR seed "${STRATA_DIFFERENTIAL_SEED} + (${batch} - 1) * ${batch_size}")
    set(directory ${CMAKE_CURRENT_BINARY_DIR}/seed-${seed})
    file(MAKE_DIRECTORY ${directory})
    add_custom_command(OUTPUT ${directory}/generated_kernels.hpp DEPENDS kernel-generator
                       COMMAND kernel-generator ${seed} ${batch_size} ${directory}/generated_kernels.hpp)
    set(program differential-${seed})
    add_executable(${program} differential.cpp reference.cpp ${directory}/generated_kernels.hpp)
    strata_target(${program} BACKEND ${strata_cpu_backend})
    target_include_directories(${program} PRIVATE ${directory})
    add_dependencies(differential ${program})
    strata_add_test(differential.seed_${seed} ${strata_cpu_backend} $<TARGET_FILE:${program}>)
endforeach()
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O0)
