{//host: 1}
