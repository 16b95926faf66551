name: tag3p
