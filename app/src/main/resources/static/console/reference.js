SwaggerUIBundle({url: 'v3/api-docs', dom_id: '#routes', validatorUrl: null});
