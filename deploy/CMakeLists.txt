# What is installed besides the programs, and the Debian package of it all.

set(NIGHTSHIFT_CLI ${PROJECT_BINARY_DIR}/bin/nightshift)
configure_file(install.cmake.in install.cmake @ONLY)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/install.cmake)

install(FILES systemd/nightshift@.timer DESTINATION share/systemd/user)
install(DIRECTORY apparmor skills DESTINATION share/nightshift)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION share/doc/nightshift)
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION share/doc/nightshift OPTIONAL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Nightshift project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "coding agents overnight, landing only what is proved")
set(CPACK_PACKAGE_DESCRIPTION
    "Nightshift works through coding tasks with your own agents in sandboxed
lanes, lands what passes review and your tests on a clean copy, and reports
the night from git.")
set(CPACK_SET_DESTDIR ON) # so that install.cmake sees the true prefix
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
    "bubblewrap (>= 0.8), ca-certificates, git (>= 1:2.38), redis-server (>= 5:7.0)")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS faketime)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/debian/postinst
                                       ${CMAKE_CURRENT_SOURCE_DIR}/debian/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
