"""An authorization server at which everyone consents at once.

Registration, consent, PKCE and refresh are the Python SDK's. It lacks client credentials, so those
are added here, for the client `till`. Access tokens are JWTs, for the resource and for `belay`.
"""

import base64
import secrets
import time
from urllib.parse import parse_qsl

import jwt
from cryptography.hazmat.primitives.asymmetric import ec
from loopback import serve
from mcp.server.auth.provider import AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.routes import create_auth_routes
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.shared.auth import OAuthToken
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route

KEY = ec.generate_private_key(ec.SECP256R1())
TILL = "Basic " + base64.b64encode(b"till:sk-very-secret").decode()


class Provider:
    def __init__(self, url):
        self.url = url
        self.clients = {}
        self.codes = {}
        self.refresh_tokens = {}
        self.resources = {}

    def issue(self, subject, resource):
        assert resource, "the client named no resource"
        claims = {"iss": self.url, "sub": subject, "aud": [resource, "belay"]}
        claims |= {"exp": int(time.time()) + 3600, "jti": secrets.token_hex()}
        token = jwt.encode(claims, KEY, "ES256", {"kid": "only"})
        self.resources[token] = resource
        return OAuthToken(access_token=token, expires_in=3600)

    def issue_to_person(self, grant):
        token = self.issue("ana", grant.resource)
        token.refresh_token = secrets.token_hex()
        self.refresh_tokens[token.refresh_token] = RefreshToken(
            token=token.refresh_token, client_id=grant.client_id, scopes=[], resource=grant.resource
        )
        return token

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client_info):
        self.clients[client_info.client_id] = client_info

    async def authorize(self, client, params):
        code = secrets.token_hex()
        self.codes[code] = AuthorizationCode(
            code=code,
            client_id=client.client_id,
            scopes=[],
            expires_at=time.time() + 60,
            **params.model_dump(exclude={"state", "scopes"}),
        )
        back = str(params.redirect_uri)
        return construct_redirect_uri(back, code=code, state=params.state, iss=self.url)

    async def load_authorization_code(self, client, authorization_code):
        return self.codes.pop(authorization_code, None)

    async def exchange_authorization_code(self, client, authorization_code):
        return self.issue_to_person(authorization_code)

    async def load_refresh_token(self, client, refresh_token):
        return self.refresh_tokens.pop(refresh_token, None)

    async def exchange_refresh_token(self, client, refresh_token, scopes):
        return self.issue_to_person(refresh_token)


class Token:
    """Answers for client credentials, and passes any other grant on to the SDK."""

    def __init__(self, provider, others):
        self.provider = provider
        self.others = others

    async def __call__(self, scope, receive, send):
        messages = [await receive()]
        while messages[-1].get("more_body"):
            messages.append(await receive())
        form = dict(parse_qsl(b"".join(message["body"] for message in messages).decode()))

        async def replay():
            return messages.pop(0)

        if form["grant_type"] != "client_credentials":
            answer = self.others
        elif (b"authorization", TILL.encode()) in scope["headers"]:
            token = self.provider.issue("till", form.get("resource"))
            answer = JSONResponse(token.model_dump(exclude_none=True))
        else:
            answer = JSONResponse({"error": "invalid_client"}, 401)
        await answer(scope, replay, send)


def make_app(url):
    provider = Provider(url)
    routes = create_auth_routes(
        provider,
        AuthSettings(issuer_url=url, resource_server_url=None).issuer_url,
        client_registration_options=ClientRegistrationOptions(enabled=True),
    )
    sdk_token = next(route.app for route in routes if route.path == "/token")

    def keys(request):
        key = jwt.algorithms.ECAlgorithm.to_jwk(KEY.public_key(), as_dict=True)
        return JSONResponse({"keys": [key | {"kid": "only", "alg": "ES256"}]})

    def resource_of(request):
        return JSONResponse(provider.resources.get(request.query_params["token"]))

    def revoke(request):
        return JSONResponse(provider.resources.clear())

    own = [
        Route("/token", Token(provider, sdk_token)),
        Route("/jwks", keys),
        Route("/resource-of", resource_of),
        Route("/revoke-access-tokens", revoke),
    ]
    return Starlette(routes=own + routes)


serve(make_app)
