# Its sources are added by the parent directory.
add_library(core ${LIBRARY_TYPE})
target_include_directories(core INTERFACE $<INSTALL_INTERFACE:include>)
strata_target(core ${SCOPE} BACKEND ${BACKEND})
