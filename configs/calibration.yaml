# The shipped values of the fitted parameters.
format: 1
complete: true  # takes the place of the shipped values
