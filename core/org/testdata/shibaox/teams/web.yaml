team: web
lead: qa
roles: [qa]
