# "cpack" makes a Debian package. Its own prefix keeps mpicc and libmpi apart from the system's.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME adverb)
set(CPACK_PACKAGE_CONTACT "The Adverb developers")
set(CPACK_PACKAGING_INSTALL_PREFIX /opt/adverb)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "Installs under /opt/adverb, and leaves the system's MPI as it is.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ibverbs-providers, gcc, libc6-dev")
include(CPack)
