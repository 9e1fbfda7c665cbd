# Two libraries with hidden visibility; the second is built by the GPU compiler if there is one.
function(add_part name type)
    add_library(${name} ${type} part.cpp)
    strata_target(${name} BACKEND ${ARGN})
    target_compile_definitions(${name} PRIVATE PART=${name})
    set_target_properties(${name} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
                                             CUDA_VISIBILITY_PRESET hidden HIP_VISIBILITY_PRESET hidden)
endfunction()

add_part(first SHARED serial)
if(GPU)
    add_part(second STATIC ${GPU})
else()
    add_part(second SHARED serial)
endif()
